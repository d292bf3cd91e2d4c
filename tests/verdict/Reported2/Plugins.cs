using System.Runtime.Loader;
using Newtonsoft.Json;

namespace Reported2;

/// <summary>Serializing a plugin's type puts it in static caches, so that its load context cannot be unloaded.</summary>
public sealed class PluginTypeSerialized : ICase
{
    public void Step()
    {
        for (var i = 0; i < 8; i++)
            RunPlugin();
    }

    private static void RunPlugin()
    {
        var context = new PluginLoadContext();
        var plugin = context.LoadFromAssemblyPath(typeof(PluginResult).Assembly.Location);
        JsonConvert.SerializeObject(plugin.CreateInstance(typeof(PluginResult).FullName!));
        context.Unload();
    }
}

public sealed class PluginLoadContext() : AssemblyLoadContext(isCollectible: true);

public sealed class PluginResult
{
    private static readonly int[] Squares = [.. Enumerable.Range(0, 5000).Select(n => n * n)];

    public string Status { get; set; } = "finished";

    public int Answer { get; set; } = Squares[7];
}
