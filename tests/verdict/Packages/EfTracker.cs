namespace Packages;

/// <summary>A context that lives on tracks all that it ever saved.</summary>
static class EfTracker
{
    public const int PerStep = 3000;

    static readonly Store Context = new(Store.CreateDatabase());

    public static void Operate(int id)
    {
        Context.Add(new Reading { Sensor = id, Note = "reading " + id });
        if (id % 50 != 49)
            return;
        Context.SaveChanges();
        if (Program.IsFixed)
            Context.ChangeTracker.Clear();
    }
}
