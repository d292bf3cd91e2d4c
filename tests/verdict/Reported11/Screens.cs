using System.Text;
using Fluxor;

namespace Reported11;

/// <summary>A closed page does not release its state selection, so the store's feature keeps both.</summary>
public sealed class SelectionsOfClosedPages(bool repaired) : ICase
{
    private readonly CartFeature _cart = new();

    public void Step()
    {
        for (var i = 0; i < 400; i++)
            VisitPage();
        _cart.RestoreState(new CartState(_cart.State.Items + 1));
    }

    private void VisitPage()
    {
        var selection = new StateSelection<CartState, int>(_cart);
        var page = new CartPage();
        selection.Select(cart => cart.Items);
        selection.SelectedValueChanged += page.ShowCount;
        if (repaired)
            selection.SelectedValueChanged -= page.ShowCount;
    }

    private sealed record CartState(int Items);

    private sealed class CartFeature : Feature<CartState>
    {
        public override string GetName() => "Cart";

        protected override CartState GetInitialState() => new(0);
    }

    private sealed class CartPage
    {
        public string Heading { get; private set; } = "Your cart";

        public void ShowCount(object? sender, int items) => Heading = $"{items} items";
    }
}

/// <summary>A screen records what it writes in a string builder that no frame clears.</summary>
public sealed class RecordedScreenOutput(bool repaired) : ICase
{
    private readonly StringBuilder _lastOutput = new();
    private int _frame;

    public void Step()
    {
        for (var i = 0; i < 60; i++)
            DrawFrame();
    }

    private void DrawFrame()
    {
        if (repaired)
            _lastOutput.Clear();
        _frame++;
        for (var row = 1; row <= 24; row++)
        {
            var line = $"\e[{row};1HWorker {row}: {(_frame + row) % 100}% busy".PadRight(80);
            TextWriter.Null.Write(line);
            _lastOutput.Append(line);
        }
    }
}
