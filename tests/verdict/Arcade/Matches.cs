using Akka.Actor;
using Flurl.Http;
using Flurl.Http.Configuration;
using Jint;
using Jint.Native;
using ProtoBuf;
using Rebus.Bus;
using Rebus.Handlers;
using Stateless;

namespace Arcade;

[ProtoContract(SkipConstructor = true)]
public sealed record Move([property: ProtoMember(1)] int Cell, [property: ProtoMember(2)] bool Last);

public sealed record OpenMatch(Guid Id, int Host, int Rival);

public sealed record PlayMove(Guid Match, Move Move);

public sealed record MatchEnded(OpenMatch Match, Move[] Moves);

/// <summary>The way in to the actors that run the matches.</summary>
public sealed class Arena : IDisposable
{
    private const string Configuration = """
        akka.loglevel = OFF
        akka.stdout-loglevel = OFF
        akka.scheduler.tick-duration = 100ms
        """;

    private readonly ActorSystem _system;
    private readonly IActorRef _referee;

    public Arena(Settings settings, IBus bus, Lobby lobby)
    {
        using (ExecutionContext.SuppressFlow())
            _system = ActorSystem.Create("arcade", Configuration);
        _referee = _system.ActorOf(Props.Create(() => new Referee(settings, bus, lobby)), "matches");
    }

    public Guid Open(int host, int rival)
    {
        var match = new OpenMatch(Guid.NewGuid(), host, rival);
        _referee.Tell(match);
        return match.Id;
    }

    public async Task<IResult> PlayAsync(Guid match, Move move) =>
        await _referee.Ask<bool>(new PlayMove(match, move), TimeSpan.FromSeconds(5))
            ? Results.Ok()
            : Results.Conflict();

    public void Dispose() => _system.Dispose();
}

/// <summary>Starts an actor for each match, and passes the moves on to it.</summary>
public sealed class Referee : ReceiveActor
{
    public Referee(Settings settings, IBus bus, Lobby lobby)
    {
        var props = Props.Create(() => new MatchActor(settings, bus, lobby));
        Receive<OpenMatch>(match => Context.ActorOf(props, $"{match.Id}").Tell(match));
        Receive<PlayMove>(play =>
        {
            var match = Context.Child($"{play.Match}");
            if (match.IsNobody())
                Sender.Tell(false);
            else
                match.Forward(play.Move);
        });
    }
}

public sealed class MatchActor : ReceiveActor
{
    private readonly StateMachine<Phase, Trigger> _phase = new(Phase.Waiting);
    private readonly List<Move> _moves = [];
    private OpenMatch? _match;

    public MatchActor(Settings settings, IBus bus, Lobby lobby)
    {
        _phase.Configure(Phase.Waiting).Permit(Trigger.Start, Phase.Playing);
        _phase
            .Configure(Phase.Playing)
            .OnEntry(() => lobby.Opened(_match!))
            .OnExit(() => lobby.Closed(_match!))
            .Permit(Trigger.Finish, Phase.Finished)
            .Permit(Trigger.Abandon, Phase.Abandoned);

        Receive<OpenMatch>(match =>
        {
            _match = match;
            _phase.Fire(Trigger.Start);
            SetReceiveTimeout(TimeSpan.FromSeconds(5));
        });
        ReceiveAsync<Move>(async move =>
        {
            var playing = _phase.IsInState(Phase.Playing);
            Sender.Tell(playing);
            if (!playing)
                return;
            _moves.Add(move);
            if (!move.Last)
                return;
            _phase.Fire(Trigger.Finish);
            await bus.Publish(new MatchEnded(_match!, [.. _moves]));
            Context.Stop(Self);
        });
        Receive<ReceiveTimeout>(_ =>
        {
            SetReceiveTimeout(null);
            _phase.Fire(Trigger.Abandon);
            // The bug stops only the matches that are played to the end.
            if (settings.Bug != Bug.Matches)
                Context.Stop(Self);
        });
    }

    private enum Phase
    {
        Waiting,
        Playing,
        Finished,
        Abandoned,
    }

    private enum Trigger
    {
        Start,
        Finish,
        Abandon,
    }
}

/// <summary>Runs the designers' scoring script.</summary>
public sealed class ScoringRules(Settings settings)
{
    private const string Script = """
        function score(cells) {
            const turns = cells.map((cell, turn) => ({ cell, points: cell % 7 + turn }));
            return { turns, total: turns.reduce((sum, turn) => sum + turn.points, 0) };
        }
        """;

    private readonly Lock _gate = new();
    private readonly Engine _engine = new Engine().Execute(Script);

    public int Score(MatchEnded ended)
    {
        lock (_gate)
        {
            var cells = new JsArray(_engine, [.. ended.Moves.Select(move => (JsValue)move.Cell)]);
            var result = _engine.Invoke("score", cells);
            // Scripts may look at the latest result. The bug gives each result a global of its own.
            _engine.SetValue(settings.Bug == Bug.Rules ? $"result_{ended.Match.Id:N}" : "result", result);
            return (int)result.Get("total").AsNumber();
        }
    }
}

/// <summary>Scores a finished match and uploads its replay.</summary>
public sealed class MatchSettler(ScoringRules rules, Leaderboard board, IFlurlClientCache clients)
    : IHandleMessages<MatchEnded>
{
    public async Task Handle(MatchEnded ended)
    {
        var points = rules.Score(ended);
        board.Award(ended.Match.Host, points);
        board.Award(ended.Match.Rival, points / 2);

        using var replay = new MemoryStream();
        Serializer.Serialize(replay, ended.Moves);
        try
        {
            using var response = await clients
                .Get("replays")
                .Request("replays", ended.Match.Id)
                .PutAsync(new ByteArrayContent(replay.ToArray()));
        }
        catch (FlurlHttpException)
        {
            // The result stands without its replay.
        }
    }
}
