using System.Collections.ObjectModel;
using System.Reactive;
using System.Reactive.Concurrency;
using System.Reactive.Linq;
using Avalonia.Collections;
using ReactiveUI;

namespace Reported6;

/// <summary>A tab's command watches a model that outlives it, so closed tabs stay subscribed.</summary>
public sealed class CommandWatchesModel(bool repaired) : ICase
{
    private readonly Project _project = new();

    public void Step()
    {
        for (var i = 0; i < 50; i++)
        {
            var tab = new EditorTab(_project);
            _project.Revision++;
            tab.Duplicate.Execute().Subscribe();
            if (repaired)
                tab.Duplicate.Dispose();
        }
    }

    private sealed class Project : ReactiveObject
    {
        public int Revision
        {
            get;
            set => this.RaiseAndSetIfChanged(ref field, value);
        }
    }

    private sealed class EditorTab : ReactiveObject
    {
        private readonly List<string> _rows = [.. Enumerable.Range(1, 40).Select(n => $"Row {n}")];

        public EditorTab(Project project)
        {
            Project = project;
            var saved = this.WhenAnyValue(tab => tab.Project.Revision).Select(revision => revision > 0);
            Duplicate = ReactiveCommand.Create(
                () => _rows.Add(_rows[^1]),
                saved,
                ImmediateScheduler.Instance
            );
        }

        public Project Project { get; }
        public ReactiveCommand<Unit, Unit> Duplicate { get; }
    }
}

/// <summary>Each page wraps the application's list in a view, which subscribes and never unsubscribes.</summary>
public sealed class ViewsOfLongLivedList(bool repaired) : ICase
{
    private readonly ObservableCollection<Shipment> _orders = new(
        Enumerable.Range(0, 300).Select(Shipment.Sample)
    );

    public void Step()
    {
        for (var i = 0; i < 40; i++)
            OpenOrdersPage().MoveCurrentToLast();
    }

    private DataGridCollectionView OpenOrdersPage() =>
        new(repaired ? _orders.ToList() : _orders) { Filter = order => ((Shipment)order).Id % 3 != 0 };
}
