using System.ComponentModel;
using System.Diagnostics;
using System.IO.MemoryMappedFiles;
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;

namespace Strained;

/// <summary>Does what goes wrong while another process holds this one's descriptors or mappings.</summary>
internal static class Inheritance
{
    private static readonly byte[] s_script = "#!/bin/true\n"u8.ToArray();
    private static PosixSignalRegistration? s_registration;
    private static int s_rounds;
    private static int s_failures;
    private static int s_signals;

    /// <summary>One thread does it all, since a process that it starts holds descriptors for a moment too.</summary>
    public static void StartReusing() =>
        new Thread(() =>
        {
            for (int port = FreePort(); ; s_rounds++)
            {
                Attempt(() => Listen(port));
                Attempt(() => Listen(port));
                Attempt(() => WriteAndRun(WriteThroughStream));
                Attempt(() => WriteAndRun(WriteThroughMapping));
            }
        })
        {
            IsBackground = true,
        }.Start();

    public static void CountChildSignals()
    {
        if (OperatingSystem.IsLinux())
            s_registration ??= PosixSignalRegistration.Create(PosixSignal.SIGCHLD, _ => s_signals++);
    }

    public static void PrintTally() => Console.WriteLine($"{s_rounds} {s_failures} {s_signals}");

    private static void Attempt(Action action)
    {
        try
        {
            action();
        }
        catch (Exception error) when (error is SocketException or Win32Exception or IOException)
        {
            s_failures++;
            Console.Error.WriteLine(error.Message);
        }
    }

    /// <summary>An address of this process's own, on which no other test will take the port meanwhile.</summary>
    private static IPAddress OwnAddress =>
        new([127, .. BitConverter.GetBytes(Environment.ProcessId + 0x10000).Take(3).Reverse()]);

    private static int FreePort()
    {
        using var listener = new TcpListener(OwnAddress, 0);
        listener.Start();
        return ((IPEndPoint)listener.LocalEndpoint).Port;
    }

    private static void Listen(int port)
    {
        using var listener = new TcpListener(OwnAddress, port);
        listener.Start();
        Thread.Sleep(1);
    }

    private static void WriteAndRun(Action<FileStream> write)
    {
        string path = Path.GetFullPath("script");
        File.Delete(path);
        using (FileStream file = File.Create(path))
            write(file);
        if (OperatingSystem.IsLinux())
            File.SetUnixFileMode(path, UnixFileMode.UserRead | UnixFileMode.UserExecute);
        using Process process = Process.Start(path);
        process.WaitForExit();
    }

    private static void WriteThroughStream(FileStream file)
    {
        file.Write(s_script);
        Thread.Sleep(1);
    }

    private static void WriteThroughMapping(FileStream file)
    {
        using var mapping = MemoryMappedFile.CreateFromFile(
            file,
            null,
            s_script.Length,
            MemoryMappedFileAccess.ReadWrite,
            HandleInheritability.Inheritable,
            leaveOpen: true
        );
        using MemoryMappedViewAccessor view = mapping.CreateViewAccessor();
        view.WriteArray(0, s_script, 0, s_script.Length);
        Thread.Sleep(20);
    }
}
