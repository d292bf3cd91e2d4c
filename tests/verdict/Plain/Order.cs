namespace Plain;

/// <summary>The 2 kB that most cases hold on to.</summary>
sealed class Order
{
    public readonly byte[] Lines = new byte[2000];

    public double Size() => Lines.Length;

    public static IEnumerable<Order> Many(int count) => Enumerable.Range(0, count).Select(_ => new Order());
}
