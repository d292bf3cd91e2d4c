namespace Geometry;

class Shape
{
    public double[] Points { get; } = new double[8];
}

sealed class Polygon : Shape
{
    ~Polygon() { }
}

/// <summary>A finalizer that does nothing still makes each instance outlive a collection.</summary>
sealed class EmptyFinalizer : Sample
{
    readonly Shape[] _onScreen = new Shape[100];

    public override void WarmUp()
    {
        Step();
        CollectAndFinalize();
    }

    protected override void Operate(int id) =>
        _onScreen[id % _onScreen.Length] = IsFixed ? new Shape() : new Polygon();
}
