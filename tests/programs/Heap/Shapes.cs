using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Heap;

/// <summary>Extreme heaps, each hard on a different part of an analyzer.</summary>
internal static class Shapes
{
    public static T Pick<T>(this Random random, T[] items) => items[random.Next(items.Length)];

    public static Built LinkedList(int nodes)
    {
        var tail = new Link();
        Link head = tail;
        for (int count = 1; count < nodes; count++)
            head = new Link { Next = head };
        return new Built(head, tail);
    }

    public static Built WideArray(int references)
    {
        Link[] targets = Make((references / 50) + 1, () => new Link());
        var random = new Random(1);
        Link[] array = Make(references, () => random.Pick(targets));
        return new Built(array, array[^1]);
    }

    public static Built ManyRoots(int roots)
    {
        GCHandle[] handles = Make(roots, () => GCHandle.Alloc(new Link { Next = new Link() }));
        return new Built(handles, handles[^1].Target!);
    }

    public static Built ManyTypes(int types)
    {
        // Each type is an instantiation that spells its number in decimal digits.
        Type[] digits =
        [
            typeof(Link),
            typeof(Vertex),
            typeof(Order),
            typeof(Customer),
            typeof(Category),
            typeof(Shop),
            typeof(Session),
            typeof(string),
            typeof(object),
            typeof(Random),
        ];
        var chains = new Link?[types];
        for (int number = 0; number < types; number++)
        {
            Type[] arguments = [.. (number % 1_000_000).ToString("D6").Select(digit => digits[digit - '0'])];
            Type type = typeof(Numbered<,,,,,>).MakeGenericType(arguments);
            for (int count = 0; count < 10; count++)
            {
                var link = (Link)RuntimeHelpers.GetUninitializedObject(type);
                link.Next = chains[number];
                chains[number] = link;
            }
        }
        return new Built(chains, chains[^1]!.Next!);
    }

    public static Built DenseGraph(int nodes)
    {
        Vertex[] vertices = Make(nodes, () => new Vertex());
        var random = new Random(1);
        foreach (Vertex vertex in vertices)
        {
            for (int edge = 0; edge < vertex.Edges.Length; edge++)
                vertex.Edges[edge] = random.Pick(vertices);
        }
        return new Built(vertices[0], vertices[^1]);
    }

    private static T[] Make<T>(int count, Func<T> make)
    {
        var items = new T[count];
        for (int index = 0; index < count; index++)
            items[index] = make();
        return items;
    }
}

internal class Link
{
    public Link? Next { get; set; }
}

internal sealed class Numbered<T1, T2, T3, T4, T5, T6> : Link;

internal sealed class Vertex
{
    public Vertex[] Edges { get; } = new Vertex[32];
}
