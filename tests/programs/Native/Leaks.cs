using System.IO.Compression;
using System.Runtime.InteropServices;
using System.Security.Cryptography;

namespace Native;

record Small(nint Memory);

record Inside(nint Cursor);

record Chain(nint Head);

record Garbage(nint Memory);

record Plain(int Number, Plain? Previous);

record Numbered(long Address);

static unsafe class Leaks
{
    const int Size = 40_000;
    static readonly List<object> Objects = [];
    static readonly List<nint> Pointers = [];
    static readonly Dictionary<string, nint> ByName = [];
    static nint inStatic;

    [ThreadStatic]
    static nint inThreadStatic;

    public static void Hold(int count)
    {
        for (int index = 0; index < count; index++)
            Objects.Add(new Small(Take(24 + index % 8 * 16)));
    }

    public static void Pad(int count)
    {
        for (int index = 0; index < count; index++)
            Objects.Add(new Plain(index, Objects[^1] as Plain));
    }

    /// <summary>Keeps 100 chunks in each way that a program can, and a large one in each kind of static.</summary>
    public static void Scatter()
    {
        GC.Collect();
        nint head = 0;
        for (int index = 0; index < 100; index++)
        {
            Objects.Add(new Inside(Take(Size) + Size / 2));
            Objects.Add(new Numbered(Take(Size)));
            Pointers.Add(Take(Size));
            ByName[$"{index}"] = Take(Size);
            nint link = Take(Size);
            *(nint*)(link + 800) = head;
            head = link;
        }
        Objects.Add(new Chain(head));
        inStatic = Take(50_000_000);
        inThreadStatic = Take(40_000_000);
        for (int index = 0; index < 100; index++)
            Objects.Add(new Garbage(Take(Size)));
        Objects.RemoveAll(item => item is Garbage);
    }

    public static void Lose(int count)
    {
        for (int index = 0; index < count; index++)
        {
            nint memory = Marshal.AllocHGlobal(Size + 1000); // lost
            NativeMemory.Fill((void*)memory, Size + 1000, (byte)'Z');
        }
    }

    public static void Return(int count)
    {
        for (int index = 0; index < count; index++)
        {
            nint memory = Marshal.AllocHGlobal(Size + 1000); // returned
            Marshal.FreeHGlobal(Marshal.ReAllocHGlobal(memory, Size + 1000 + index % 2 * 200_000)); // resized
        }
    }

    public static void Compress(int count)
    {
        for (int index = 0; index < count; index++)
        {
            var stream = new DeflateStream(Stream.Null, CompressionLevel.Optimal); // undisposed
            stream.WriteByte(1);
            Objects.Add(stream);
            new DeflateStream(Stream.Null, CompressionLevel.Optimal).Dispose();
        }
    }

    public static void Hash(int count)
    {
        for (int index = 0; index < count; index++)
            Objects.Add(IncrementalHash.CreateHash(HashAlgorithmName.SHA512)); // hashing
    }

    /// <summary>Loads a library, calls a function of it and unloads it.</summary>
    public static int Call(string path, string name, int argument)
    {
        nint library = NativeLibrary.Load(path);
        var function = (delegate* unmanaged<int, int>)NativeLibrary.GetExport(library, name);
        int result = function(argument); // calling
        NativeLibrary.Free(library);
        return result;
    }

    static nint Take(int size) => (nint)NativeMemory.AllocZeroed((nuint)size);
}
