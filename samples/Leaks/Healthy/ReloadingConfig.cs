using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.FileProviders;

namespace Healthy;

/// <summary>The file watcher of a disposed configuration takes a moment to stop, and then lets go.</summary>
sealed class ReloadingConfig : Sample
{
    readonly DirectoryInfo _folder = Directory.CreateTempSubdirectory();

    // Each watcher takes one of the user's 128 inotify instances while it lasts.
    protected override int OperationsPerStep => 15;

    protected override void Operate(int id)
    {
        using var files = new PhysicalFileProvider(_folder.FullName);
        using var configuration = new ConfigurationManager();
        configuration.AddJsonFile(files, "settings.json", optional: true, reloadOnChange: true);
    }

    public override void Dispose() => _folder.Delete();
}
