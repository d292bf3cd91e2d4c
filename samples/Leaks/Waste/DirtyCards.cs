namespace Sensors;

sealed record Measurement(double Value);

sealed class Sensor
{
    public Measurement? Latest { get; set; }
    public double LatestValue { get; set; }
}

/// <summary>
/// Old objects all over the heap get a new object each round, so every young collection has to scan them. The
/// twin stores the value in place.
/// </summary>
sealed class DirtyCards : Sample
{
    readonly Sensor[][] _racks = [.. Enumerable.Range(0, 500).Select(_ => NewRack())];

    public override void WarmUp()
    {
        GC.Collect();
        GC.Collect();
        Step();
    }

    protected override void Operate(int id)
    {
        foreach (var sensor in _racks[id % _racks.Length])
        {
            if (IsFixed)
                sensor.LatestValue = id;
            else
                sensor.Latest = new Measurement(id);
        }
    }

    static Sensor[] NewRack() => [.. Enumerable.Range(0, 400).Select(_ => new Sensor())];
}
