using System.Runtime.InteropServices;

namespace Codecs;

/// <summary>Native buffers are never freed. The process grows, and the managed heap does not.</summary>
sealed class NativeLeak : Sample
{
    static readonly byte[] s_frame = new byte[64 * 1024];

    protected override void Operate(int id)
    {
        var buffer = Marshal.AllocHGlobal(s_frame.Length);
        Marshal.Copy(s_frame, 0, buffer, s_frame.Length);
        if (IsFixed)
            Marshal.FreeHGlobal(buffer);
    }
}
