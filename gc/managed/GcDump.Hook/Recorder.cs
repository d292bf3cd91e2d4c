using System.Runtime.InteropServices;

namespace GcDump.Hook;

/// <summary>The functions of gc/exports.cpp, in the recorder that this process has loaded.</summary>
internal static class Recorder
{
    private const int BindLazily = 1;
    private const int MaxFailureBytes = 1024;

    private static readonly IntPtr Library = Tool.HasRecorder ? dlopen(Tool.Recorder, BindLazily) : default;
    private static readonly MarkFunction? MarkObjects = Find<MarkFunction>("gcdumpMark");
    private static readonly DumpFunction? DumpHeap = Find<DumpFunction>("gcdumpDump");

    private delegate uint MarkFunction();

    private delegate int DumpFunction(
        string path,
        string label,
        uint settleLimitMs,
        int isInterim,
        byte[] failure,
        uint failureCapacity
    );

    /// <summary>Dates the objects that exist. Returns the mark's number, or 0 if none could be set.</summary>
    public static uint Mark() => MarkObjects?.Invoke() ?? 0;

    /// <param name="path">The new file.</param>
    /// <param name="label">What the dump calls itself.</param>
    /// <param name="isInterim">Whether it may be finished later: before the next that is not interim.</param>
    public static void Dump(string path, string label, bool isInterim)
    {
        if (DumpHeap is null)
            throw new InvalidOperationException("it does not run under the recorder");
        uint settleLimitMs = ThisProcess.IsExiting ? 0u : 2000u;
        var failure = new byte[MaxFailureBytes];
        int length = DumpHeap(path, label, settleLimitMs, isInterim ? 1 : 0, failure, MaxFailureBytes);
        if (length != 0)
            throw new InvalidOperationException(System.Text.Encoding.UTF8.GetString(failure, 0, length));
    }

    private static T? Find<T>(string name)
        where T : Delegate
    {
        IntPtr function = Library == IntPtr.Zero ? Library : dlsym(Library, name);
        return function == IntPtr.Zero ? null : Marshal.GetDelegateForFunctionPointer<T>(function);
    }

    [DllImport("libdl.so.2")]
    private static extern IntPtr dlopen(string path, int flags);

    [DllImport("libdl.so.2")]
    private static extern IntPtr dlsym(IntPtr library, string name);
}
