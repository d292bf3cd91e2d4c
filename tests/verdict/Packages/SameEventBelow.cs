namespace Packages;

/// <summary>
/// The shape of <see cref="AvaloniaMenuItem"/> without the library: a subscriber's owner has the publisher's
/// base class, and a subscriber of its own on the same event.
/// </summary>
static class SameEventBelow
{
    public const int PerStep = 500;

    class Widget
    {
        public event EventHandler? Changed;

        public void Change() => Changed?.Invoke(this, EventArgs.Empty);
    }

    sealed class Row : Widget
    {
        public readonly Payload Load = new();
    }

    sealed class Watcher(Widget owner)
    {
        public readonly Widget Owner = owner;

        public void OnChanged(object? sender, EventArgs arguments) { }
    }

    static readonly Widget Panel = new();

    public static void Operate(int id)
    {
        var row = new Row();
        row.Changed += new Watcher(row).OnChanged;
        Panel.Changed += new Watcher(row).OnChanged;
    }
}
