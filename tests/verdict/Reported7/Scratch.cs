namespace Reported7;

internal static class Scratch
{
    /// <summary>Makes a temporary folder, which is deleted when the program exits.</summary>
    public static string CreateFolder()
    {
        var folder = Directory.CreateTempSubdirectory("reported7-");
        AppDomain.CurrentDomain.ProcessExit += (_, _) => folder.Delete(recursive: true);
        return folder.FullName;
    }
}
