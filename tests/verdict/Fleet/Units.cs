using System.Collections.Concurrent;
using System.Runtime.InteropServices;
using DynamicExpresso;
using MQTTnet;
using MQTTnet.Server;
using NodaTime;

namespace Fleet;

public sealed record Alert(int Vehicle, string Text, DateTimeOffset At);

/// <summary>Checks the operator's rules, and tells the phones that watch a vehicle.</summary>
public sealed class Alerts(MqttServer broker, IClock clock)
{
    private const int Kept = 100;
    private static readonly (string Text, Func<Fix, bool> Applies)[] Rules =
    [
        ("speeding", Compile("fix.Reading.Speed > 112")),
        ("harsh braking", Compile("fix.Braking > 85")),
        ("low fuel", Compile("fix.Reading.Ignition && fix.Reading.Fuel < 3")),
    ];

    private readonly ConcurrentQueue<Alert> _recent = new();

    public Alert[] Recent() => [.. _recent];

    public async Task CheckAsync(Fix fix)
    {
        foreach (var (text, applies) in Rules)
            if (applies(fix))
                await RaiseAsync(fix.Reading.Vehicle, text);
    }

    public async Task RaiseAsync(int vehicle, string text)
    {
        _recent.Enqueue(new Alert(vehicle, text, clock.GetCurrentInstant().ToDateTimeOffset()));
        while (_recent.Count > Kept)
            _recent.TryDequeue(out _);
        var message = new MqttApplicationMessageBuilder().WithTopic($"alerts/{vehicle}").WithPayload(text);
        if (broker.IsStarted)
            await broker.InjectApplicationMessage(new InjectedMqttApplicationMessage(message.Build()));
    }

    private static Func<Fix, bool> Compile(string rule) =>
        new Interpreter().ParseAsDelegate<Func<Fix, bool>>(rule, "fix");
}

public sealed record Command(string Name);

/// <summary>Holds the latest command for each unit until the unit polls for it.</summary>
public sealed class Commands(Settings settings)
{
    private static readonly TimeSpan PollTime = TimeSpan.FromSeconds(1);

    private readonly ConcurrentDictionary<int, Mailbox> _mailboxes = new();

    public void Send(int vehicle, Command command)
    {
        var mailbox = _mailboxes.GetOrAdd(vehicle, _ => new Mailbox());
        lock (mailbox)
        {
            Volatile.Write(ref mailbox.Latest, command);
            if (mailbox.Arrived.CurrentCount == 0)
                mailbox.Arrived.Release();
        }
    }

    public async Task<IResult> PollAsync(int vehicle)
    {
        var mailbox = _mailboxes.GetOrAdd(vehicle, _ => new Mailbox());

        // A wait stays in the semaphore's queue until it is released or times out.
        if (settings.Bug == Bug.Commands)
            await Task.WhenAny(mailbox.Arrived.WaitAsync(), Task.Delay(PollTime));
        else
            await mailbox.Arrived.WaitAsync(PollTime);
        return Interlocked.Exchange(ref mailbox.Latest, null) is { } command
            ? Results.Ok(command)
            : Results.NoContent();
    }

    private sealed class Mailbox
    {
        public readonly SemaphoreSlim Arrived = new(0, 1);
        public Command? Latest;
    }
}

/// <summary>Reads the files of driving times that units upload.</summary>
public sealed class Tachographs(Settings settings)
{
    private const int MaxBytes = 64 * 1024;

    public async Task<IResult> UploadAsync(HttpRequest request)
    {
        if (request.ContentLength is not (>= 8 and <= MaxBytes and var length))
            return Results.BadRequest();
        var file = new byte[length];
        await request.Body.ReadExactlyAsync(file, request.HttpContext.RequestAborted);
        return Decode(file) is { } minutes ? Results.Ok(minutes) : Results.UnprocessableEntity();
    }

    private int? Decode(byte[] file)
    {
        var pin = GCHandle.Alloc(file, GCHandleType.Pinned);
        var header = Marshal.PtrToStructure<Header>(pin.AddrOfPinnedObject());
        if (header.Generation != 2)
        {
            if (settings.Bug != Bug.Tachographs)
                pin.Free();
            return null;
        }

        pin.Free();
        return file.Skip(Marshal.SizeOf<Header>()).Count(activity => activity == header.DrivingCode);
    }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private readonly record struct Header(byte Generation, byte DrivingCode, ushort Day, uint Card);
}
