using System.Threading.Channels;

namespace Mail;

sealed record Message(int Id, string Body);

static class Outbox
{
    public static Channel<Message> Pending = Channel.CreateUnbounded<Message>();
}

/// <summary>Ten messages are written for each one that is sent. The twin makes the writer wait.</summary>
sealed class Backlog : Sample
{
    public override void WarmUp()
    {
        if (IsFixed)
            Outbox.Pending = Channel.CreateBounded<Message>(100);
        Step();
    }

    protected override void Operate(int id)
    {
        var message = new Message(id, $"Your order {id} has shipped.");
        while (!Outbox.Pending.Writer.TryWrite(message))
            SendOne();
        if (id % 10 == 0)
            SendOne();
    }

    static void SendOne() => Outbox.Pending.Reader.TryRead(out _);
}
