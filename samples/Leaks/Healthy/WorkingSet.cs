namespace Healthy;

sealed record Visit(int Id, byte[] State);

/// <summary>Every object is replaced in each step, and their number only wobbles.</summary>
sealed class WorkingSet : Sample
{
    static readonly Queue<Visit> s_active = new();

    protected override void Operate(int id)
    {
        s_active.Enqueue(new Visit(id, new byte[Random.Shared.Next(100, 400)]));
        var limit = Random.Shared.Next(400, 410);
        while (s_active.Count > limit)
            s_active.Dequeue();
    }
}
