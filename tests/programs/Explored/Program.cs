// Holds objects with known values. Each step leaks instances of a type whose name is the first argument.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using Explored;

var module = AssemblyBuilder
    .DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.Run)
    .DefineDynamicModule("Emitted");
var leaked = module.DefineType(args.FirstOrDefault("Leaked"), TypeAttributes.Public).CreateType();

Bank.Open();
GC.Collect();
GC.Collect();
Bank.Young = new Young();
Console.WriteLine("ready");
while (Console.ReadLine() is not null)
{
    for (var count = 0; count < 20_000; count++)
        Bank.Pile.Add(Activator.CreateInstance(leaked)!);
    Console.WriteLine("done");
}

namespace Explored
{
    static class Bank
    {
        public static readonly List<object> Pile = [];
        public static Account? Account;
        public static Young? Young;
        public static GCHandle Pin;

        public static void Open()
        {
            Account = new Account();
            Account.Changed += Account.Audit;
            Account.Changed += Announce;
            Account.Changed += Account.Audit;
            // The delegate that this makes and drops shares its array of targets with the one that stays.
            _ = Account.Changed + Dropped;
            Pin = GCHandle.Alloc(Account.Limits, GCHandleType.Pinned);
        }

        static void Announce() { }

        static void Dropped() { }
    }

    class Young;

    class Entity
    {
        public long Id = -9_000_000_000;
    }

    struct Entry
    {
        public int Amount;
        public string? Note;
    }

    class Account : Entity
    {
        // Made at run time, so that the text is on the heap only.
        public string Secret = string.Concat("hunter", 2.ToString(), " ż\U0001F600\u001b[2J\ud800");
        public double Rate = 0.25;
        public bool IsOpen = true;
        public char Grade = 'é';
        public DayOfWeek Payday = DayOfWeek.Friday;
        public object? Missing = null;
        public Entry Last = new() { Amount = 77, Note = "last" };
        public Entry[] Entries = [new() { Amount = 1 }, new() { Amount = 2, Note = "second" }];
        public short[] Limits = [-1, 2, 300];
        public float[,] Grid =
        {
            { 1.5f, 2 },
            { 3, 4 },
        };
        public Young[] Large = new Young[20_000];
        public decimal[] Pinned = GC.AllocateArray<decimal>(777, pinned: true);
        public Action? Changed;

        public string Owner { get; } = "Ada";

        public void Audit() => Rate++;
    }
}
