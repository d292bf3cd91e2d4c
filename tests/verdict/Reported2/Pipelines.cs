using System.Threading.Channels;
using System.Threading.Tasks.Dataflow;

namespace Reported2;

/// <summary>A loop waits on two channels afresh each time; the waits on the quiet one never end.</summary>
public sealed class QuietChannelWaiters : ICase
{
    private readonly Channel<int> _userMessages = Channel.CreateUnbounded<int>();
    private readonly Channel<int> _systemMessages = Channel.CreateUnbounded<int>();
    private readonly SemaphoreSlim _waiting = new(0);

    public QuietChannelWaiters(bool repaired) => _ = Task.Run(() => PumpMessagesAsync(repaired));

    public void Step()
    {
        for (var i = 0; i < 1500; i++)
        {
            _waiting.Wait();
            _userMessages.Writer.TryWrite(i);
        }
    }

    private async Task PumpMessagesAsync(bool reuseWait)
    {
        Task? system = null;
        while (true)
        {
            if (!reuseWait || system is null || system.IsCompleted)
                system = _systemMessages.Reader.WaitToReadAsync().AsTask();
            var either = Task.WhenAny(system, _userMessages.Reader.WaitToReadAsync().AsTask());
            _waiting.Release();
            await either;
            _ = _systemMessages.Reader.TryRead(out _) || _userMessages.Reader.TryRead(out _);
        }
    }
}

/// <summary>One message that no link accepts blocks all that come after it.</summary>
public sealed class DataflowFilterClog : ICase
{
    private readonly BufferBlock<MeterReading> _intake = new();
    private int _sequence;

    public DataflowFilterClog(bool repaired)
    {
        _intake.LinkTo(new ActionBlock<MeterReading>(_ => { }), reading => reading.IsValid);
        if (repaired)
            _intake.LinkTo(DataflowBlock.NullTarget<MeterReading>());
    }

    public void Step()
    {
        for (var i = 0; i < 700; i++)
            _intake.Post(new MeterReading(IsValid: ++_sequence % 1000 != 0, new float[48]));
        Thread.Sleep(100);
    }
}

public sealed record MeterReading(bool IsValid, float[] HalfHours);
