namespace Audit;

sealed record Entry(int RequestId, string Action);

static class Trail
{
    public static readonly LinkedList<Entry> Recent = new();
}

/// <summary>A list of recent entries from which nothing is ever dropped.</summary>
sealed class UnboundedCollection : Sample
{
    protected override void Operate(int id)
    {
        Trail.Recent.AddLast(new Entry(id, $"GET /orders/{id}"));
        if (IsFixed && Trail.Recent.Count > 100)
            Trail.Recent.RemoveFirst();
    }
}
