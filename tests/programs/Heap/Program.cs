using System.Runtime.CompilerServices;

namespace Heap;

/// <summary>Builds a heap of a given shape and size, then does what each line of input asks.</summary>
internal static class Program
{
    private const string Usage = """
        usage: dotnet Heap.dll SHAPE SIZE

        shape     SIZE counts
        shop      objects: dictionaries, lists, strings and a tree, cross-linked at random
        list      nodes of one linked list
        array     references in one array
        roots     GC handles
        types     types, with ten objects each
        dense     nodes with 32 random references each
        compiler  compilations of the C# files below the current folder

        step      does
        leak      subscribes 2,000 sessions to a static event; so does an empty line
        address   prints the address of an object deep in the heap
        watch     starts to watch for pauses
        pause     stops watching, and prints the longest pause in seconds
        churn N   allocates N million objects that mostly die young, and prints the seconds taken
        """;

    private static object? s_heap;
    private static WeakReference? s_example;

    private static int Main(string[] args)
    {
        if (args.Length != 2 || !int.TryParse(args[1], out int size) || size < 1 || !Build(args[0], size))
        {
            Console.Error.WriteLine(Usage);
            return 2;
        }
        Feed.Leak();
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Console.WriteLine("ready");
        while (Console.ReadLine() is { } line)
        {
            Step(line.Split(' '));
            Console.WriteLine("done");
        }
        GC.KeepAlive(s_heap);
        return 0;
    }

    // Not inlined, so that no stale stack slot holds the heap.
    [MethodImpl(MethodImplOptions.NoInlining)]
    private static bool Build(string shape, int size)
    {
        Func<int, Built>? build = shape switch
        {
            "shop" => Shop.Build,
            "list" => Shapes.LinkedList,
            "array" => Shapes.WideArray,
            "roots" => Shapes.ManyRoots,
            "types" => Shapes.ManyTypes,
            "dense" => Shapes.DenseGraph,
#if NET10_0_OR_GREATER
            "compiler" => Compiler.Build,
#endif
            _ => null,
        };
        if (build is null)
            return false;
        Built built = build(size);
        (s_heap, s_example) = (built.Root, new WeakReference(built.Example));
        return true;
    }

    private static void Step(string[] words)
    {
        switch (words)
        {
            case ["leak" or ""]:
                Feed.Leak();
                break;
            case ["address"]:
                object? example = s_example?.Target;
                Console.WriteLine($"{Unsafe.As<object?, nint>(ref example):x}");
                break;
            case ["watch"]:
                PauseMeter.Start();
                break;
            case ["pause"]:
                Console.WriteLine(PauseMeter.Stop().TotalSeconds);
                break;
            case ["churn", string millions]:
                Console.WriteLine(Churn.Run(int.Parse(millions)).TotalSeconds);
                break;
            default:
                throw new ArgumentException($"unknown step: {string.Join(' ', words)}");
        }
    }
}

/// <summary>What keeps a heap alive, and an object in it whose path from the root is worth asking for.</summary>
internal readonly record struct Built(object Root, object Example);
