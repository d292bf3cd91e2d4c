using Avalonia.Controls;

namespace Packages;

/// <summary>The former parent of a menu item keeps its subscription. Avalonia has since fixed it.</summary>
static class AvaloniaMenuItem
{
    public const int PerStep = 50;

    sealed class RecentFileItem : MenuItem;

    static readonly StackPanel Recent = new();

    public static void Operate(int id)
    {
        var item = new RecentFileItem { Tag = new Payload() };
        Recent.Children.Add(item);
        Recent.Children.Remove(item);
    }
}
