using Akka.Actor;
using Akka.Streams;
using Akka.Streams.Dsl;
using NLua;
using Npgsql;

namespace Reported4;

/// <summary>Each new connection string gets a pool that is never removed. No connection is opened here.</summary>
public sealed class NpgsqlRotatingPassword(bool repaired) : ICase
{
    private const string Database = "Host=127.0.0.1;Database=orders;Username=service";

    public void Step()
    {
        for (var i = 0; i < 100; i++)
            CreateConnection(Guid.NewGuid().ToString("N")).Dispose();
        NpgsqlConnection.ClearAllPools();
    }

    private NpgsqlConnection CreateConnection(string token) =>
        repaired
            ? new NpgsqlConnection(Database) { ProvidePasswordCallback = (_, _, _, _) => token }
            : new NpgsqlConnection($"{Database};Password={token}");
}

/// <summary>An interpreter that is not disposed stays registered in a global pool.</summary>
public sealed class UndisposedLuaStates(bool repaired) : ICase
{
    public void Step()
    {
        for (var i = 0; i < 60; i++)
            RunDiscountScript(i);
    }

    private void RunDiscountScript(int total)
    {
        var lua = new Lua();
        lua["total"] = total;
        lua.DoString("return total * 0.9");
        if (repaired)
            lua.Dispose();
    }
}

/// <summary>Each materializer starts a supervisor, which lives as long as the actor that made it.</summary>
public sealed class MaterializerPerMessage(bool repaired) : ICase
{
    private readonly IActorRef _totals = ActorSystem
        .Create("billing", "akka { loglevel = OFF, stdout-loglevel = OFF }")
        .ActorOf(Props.Create<TotalsActor>(repaired));

    public void Step()
    {
        for (var i = 0; i < 50; i++)
            _totals.Ask<int>(new[] { i, 2, 3 }).Wait();
    }

    public sealed class TotalsActor(bool reuses) : UntypedActor
    {
        private ActorMaterializer? _materializer;

        protected override void OnReceive(object message) => SumAmounts((int[])message).PipeTo(Sender);

#pragma warning disable AK2002 // This is the mistake that the case reproduces.
        private Task<int> SumAmounts(int[] amounts) =>
            Source
                .From(amounts)
                .RunSum(
                    (a, b) => a + b,
                    reuses ? _materializer ??= Context.Materializer() : Context.Materializer()
                );
#pragma warning restore AK2002
    }
}
