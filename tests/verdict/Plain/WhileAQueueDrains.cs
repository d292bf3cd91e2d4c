namespace Plain;

/// <summary>A list grows while a queue of the same type shrinks.</summary>
static class WhileAQueueDrains
{
    static readonly Queue<Order> Inbox = new(Order.Many(6000));
    static readonly List<Order> Done = [];

    public static void Step(int round)
    {
        for (int i = 0; i < 700; i++)
            Inbox.TryDequeue(out _);
        Done.AddRange(Order.Many(1000));
    }
}
