using System.Runtime.Loader;
using System.Text.Json;

namespace Plugins;

public sealed class Manifest
{
    public string Name { get; set; } = "plugin";

    public override string ToString() => Name;
}

/// <summary>A plugin's own type is serialized, and the default options cache it for good.</summary>
sealed class LoadContext : Sample
{
    protected override int OperationsPerStep => 10;

    protected override void Operate(int id)
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        var plugin = context.LoadFromAssemblyPath(typeof(Manifest).Assembly.Location);
        var manifest = plugin.CreateInstance(typeof(Manifest).FullName!)!;
        JsonSerializer.Serialize(IsFixed ? manifest.ToString() : manifest);
        context.Unload();
    }

    protected override void EndStep()
    {
        for (var round = 0; round < 3; round++)
            CollectAndFinalize();
    }
}
