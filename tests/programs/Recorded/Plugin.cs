using System.Runtime.CompilerServices;
using System.Runtime.Loader;

namespace Recorded;

/// <summary>Runs in a second, collectible copy of this assembly.</summary>
public static class Plugin
{
    private static readonly List<Part<string>> s_parts = [];

    [ThreadStatic]
    private static Part<int>? t_part;

    public static void RunAndUnload(int times)
    {
        for (int time = 0; time < times; time++)
            RunOnce();
    }

    public static void Work()
    {
        for (int index = 0; index < 500; index++)
            s_parts.Add(new Part<string>($"{index}", () => s_parts.Count));
        t_part = new Part<int>(1, () => t_part!.GetHashCode());
        GC.KeepAlive(new Part<int>[11_000]);
        GC.KeepAlive(new float[30_000]);
        GC.KeepAlive(new Mortal());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void RunOnce()
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Type copy = context
            .LoadFromAssemblyPath(typeof(Plugin).Assembly.Location)
            .GetType("Recorded.Plugin")!;
        copy.GetMethod(nameof(Work))!.Invoke(null, null);
        context.Unload();
    }

    private sealed record Part<T>(T Value, Func<int> Callback);
}
