namespace Plain;

/// <summary>A list grows, although every third step drops a tenth of it.</summary>
static class Janitor
{
    static readonly List<Order> History = [];

    public static void Step(int round)
    {
        if (round % 3 == 2)
            History.RemoveRange(0, History.Count / 10);
        else
            History.AddRange(Order.Many(2000));
    }
}
