using System.Runtime.InteropServices;
using System.Text;

namespace GcDump.Hook;

/// <summary>
/// Asks the <c>gcdump check</c> that runs the command, which keeps its judgement for the report. The other end is
/// cli/launch/host_questions.hpp.
/// </summary>
internal static class Judge
{
    private const int UnixDomain = 1;
    private const int Packets = 5;
    private const int CloseOnExec = 0x80000;
    private const int NoSignal = 0x4000;

    /// <summary>Whether the last dump is known to show no leak that may be work which is just ending.</summary>
    public static bool IsSatisfied()
    {
        int folder = open(Path.GetDirectoryName(Journal.Folder), CloseOnExec);
        int line = socket(UnixDomain, Packets | CloseOnExec, 0);
        // The first two bytes are the domain. The folder's own path may be too long for an address.
        byte[] address = Encoding.UTF8.GetBytes($"\u0001\0/proc/self/fd/{folder}/judge\0");
        byte[] question = Encoding.UTF8.GetBytes($"recording={Path.GetFileName(Journal.Folder)}\0");
        bool isAnswered =
            connect(line, address, address.Length) == 0
            && send(line, question, question.Length, NoSignal) > 0
            && recv(line, new byte[1], 1, 0) > 0;
        close(line);
        close(folder);
        return isAnswered;
    }

    [DllImport("libc")]
    private static extern int open(string path, int flags);

    [DllImport("libc")]
    private static extern int socket(int domain, int type, int protocol);

    [DllImport("libc")]
    private static extern int connect(int socket, byte[] address, int length);

    [DllImport("libc")]
    private static extern nint send(int socket, byte[] bytes, nint length, int flags);

    [DllImport("libc")]
    private static extern nint recv(int socket, byte[] bytes, nint length, int flags);

    [DllImport("libc")]
    private static extern int close(int descriptor);
}
