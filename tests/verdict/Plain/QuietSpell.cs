namespace Plain;

/// <summary>A list grows in every step but one.</summary>
static class QuietSpell
{
    static readonly List<Order> History = [];

    public static void Step(int round) => History.AddRange(Order.Many(round == 3 ? 0 : 2000));
}
