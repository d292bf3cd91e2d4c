using Microsoft.Extensions.Configuration;

namespace Healthy;

/// <summary>The file watcher of a disposed configuration has a thread, which ends some time after it.</summary>
sealed class ReloadingConfig : Sample
{
    readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory();

    // Each watcher takes one of the user's inotify instances while it lasts, and there may be only 128.
    protected override int OperationsPerStep => 25;

    protected override void Operate(int id)
    {
        using var configuration = new ConfigurationManager();
        var path = Path.Combine(_folder.FullName, "settings.json");
        configuration.AddJsonFile(path, optional: true, reloadOnChange: true);
    }

    protected override void EndStep() => GC.Collect();

    public override void Dispose() => _folder.Delete();
}
