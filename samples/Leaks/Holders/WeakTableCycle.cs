using System.Runtime.CompilerServices;

namespace Tagging;

sealed class Tag(Tagger owner)
{
    public Tagger Owner { get; } = owner;
}

sealed class Tagger
{
    public static readonly object Everything = new();

    readonly ConditionalWeakTable<object, Tag> _tags = [];

    public void Add(object subject) => _tags.Add(subject, new Tag(this));
}

/// <summary>A weak table's value refers to the table, and its key never dies.</summary>
sealed class WeakTableCycle : Sample
{
    protected override void Operate(int id) => new Tagger().Add(IsFixed ? new object() : Tagger.Everything);
}
