using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Recorded;

internal sealed class Member(int number)
{
    public int Number => number;
}

/// <summary>An element of arrays that are big enough for the LOH.</summary>
internal readonly record struct Brick(long Value);

/// <summary>Objects whose births and deaths a test can count.</summary>
internal static class Population
{
    private const int MembersPerWall = 500;
    private const int MembersPerPin = 1000;

    private static readonly List<Member> s_members = [];
    private static readonly List<Brick[]> s_walls = [];
    private static readonly object?[] s_passing = new object?[20_000];
    private static readonly Random s_random = new(1);
    private static int s_born;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Add(int count)
    {
        for (int index = 0; index < count; index++)
        {
            s_members.Add(new Member(s_born++));
            AddFiller();
            if (index % MembersPerWall == 0)
                s_walls.Add(new Brick[11_000]);
            // Pins leave gaps, which later allocations fill.
            if (index % MembersPerPin == 0)
                GCHandle.Alloc(new byte[10], GCHandleType.Pinned);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Halve()
    {
        DropRandomHalf(s_members);
        DropRandomHalf(s_walls);
    }

    /// <summary>Allocates this many thousand objects, some of which live long enough to be promoted.</summary>
    public static void Churn(int thousands)
    {
        for (int index = 0; index < thousands * 1000; index++)
            AddFiller();
    }

    /// <summary>Prints the number and address of every thousandth member.</summary>
    public static void PrintAddresses()
    {
        foreach (Member member in s_members.Where(member => member.Number % 1000 == 0))
        {
            Member reference = member;
            Console.WriteLine($"{member.Number} {Unsafe.As<Member, nint>(ref reference):x}");
        }
    }

    private static void AddFiller() =>
        s_passing[s_random.Next(s_passing.Length)] = new byte[s_random.Next(200)];

    private static void DropRandomHalf<T>(List<T> items)
    {
        s_random.Shuffle(CollectionsMarshal.AsSpan(items));
        items.RemoveRange(0, items.Count / 2);
    }
}
