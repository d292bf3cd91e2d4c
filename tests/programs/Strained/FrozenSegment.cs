using System.IO.MemoryMappedFiles;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Strained;

internal sealed class Fossil
{
    public long Number { get; set; }
}

/// <summary>Objects in shared memory that the program itself hands to the collector.</summary>
internal static class FrozenSegment
{
    private const int Count = 100;
    private const int WordsEach = 3;

    private static MemoryMappedViewAccessor? s_view;
    private static Fossil? s_last;

    public static unsafe void Register()
    {
        const int Bytes = Count * WordsEach * sizeof(long);
        s_view = MemoryMappedFile.CreateNew(null, Bytes).CreateViewAccessor();
        var words = (nint*)s_view.SafeMemoryMappedViewHandle.DangerousGetHandle();
        // Each object is its header, its type and its one field. The segment ends with the last field.
        for (int index = 0; index < Count; index++)
            words[index * WordsEach + 1] = typeof(Fossil).TypeHandle.Value;
        typeof(GC)
            .GetMethod("_RegisterFrozenSegment", BindingFlags.NonPublic | BindingFlags.Static)!
            .Invoke(null, [(nint)words, (nint)Bytes]);
        nint last = (nint)(words + (Count - 1) * WordsEach + 1);
        s_last = Unsafe.As<nint, Fossil>(ref last);
        s_last.Number = Count;
    }
}
