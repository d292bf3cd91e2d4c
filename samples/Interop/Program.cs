// Two interop bugs that hide until a collection comes at just the wrong moment. Both pass almost always on the
// stock collector, and fail on every run under
//
//   gcdump run --engine generational --stress 10kB -- dotnet Interop.dll missing-pin|missing-keepalive [--fixed]
using System.Runtime.InteropServices;

var isFixed = args.Contains("--fixed");
bool? isIntact = args.FirstOrDefault() switch
{
    "missing-pin" => MissingPin.Run(isFixed),
    "missing-keepalive" => MissingKeepAlive.Run(isFixed),
    _ => null,
};
Console.WriteLine(
    isIntact switch
    {
        true => "ok",
        false => "FAILED: native code used memory that was no longer its own",
        null => "usage: Interop missing-pin|missing-keepalive [--fixed]",
    }
);
return isIntact switch
{
    true => 0,
    false => 1,
    null => 2,
};

/// <summary>Keeps a pointer to an array beyond the block that pins it.</summary>
static unsafe class MissingPin
{
    public static bool Run(bool isFixed)
    {
        var name = "gcdump\0"u8.ToArray();
        // The fix: pin the array for as long as native code has the pointer.
        using var pin = isFixed ? name.AsMemory().Pin() : default;
        byte* pointer;
        fixed (byte* first = name)
            pointer = first;

        Application.DoOtherWork();
        var isIntact = LibC.strncmp(pointer, "gcdump", (nuint)name.Length) == 0;
        GC.KeepAlive(name);
        return isIntact;
    }
}

/// <summary>Uses a file descriptor after the last use of the object whose finalizer closes it.</summary>
static class MissingKeepAlive
{
    public static bool Run(bool isFixed) =>
        isFixed ? UseAndKeepAlive(new File()) : Use(new File().Descriptor);

    static bool UseAndKeepAlive(File file)
    {
        var isIntact = Use(file.Descriptor);
        GC.KeepAlive(file);
        return isIntact;
    }

    static bool Use(int descriptor)
    {
        Application.DoOtherWork();
        // Stands in for a native call that is slow enough for the finalizer thread to run.
        GC.WaitForPendingFinalizers();
        return LibC.fcntl(descriptor, LibC.GetDescriptorFlags) >= 0;
    }

    sealed class File
    {
        // A high number, which no other file gets once this one is closed.
        public int Descriptor { get; } = LibC.fcntl(1, LibC.Duplicate, 500);

        ~File() => LibC.close(Descriptor);
    }
}

static class Application
{
    static byte[]? scratch;

    /// <summary>Allocates 100 kB, which is far too little for the stock collector to run.</summary>
    public static void DoOtherWork()
    {
        for (var step = 0; step < 100; step++)
            scratch = new byte[1000];
        GC.KeepAlive(scratch);
    }
}

static unsafe class LibC
{
    public const int Duplicate = 0;
    public const int GetDescriptorFlags = 1;

    [DllImport("libc")]
    public static extern int strncmp(byte* first, string second, nuint length);

    [DllImport("libc")]
    public static extern int fcntl(int descriptor, int command, int argument = 0);

    [DllImport("libc")]
    public static extern int close(int descriptor);
}
