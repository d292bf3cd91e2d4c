using System.Runtime.InteropServices;

namespace Audio;

/// <summary>Each block is pinned for a native call, and the handle is never freed.</summary>
sealed class PinnedHandle : Sample
{
    protected override void Operate(int id)
    {
        var handle = GCHandle.Alloc(new short[256], GCHandleType.Pinned);
        Marshal.WriteInt16(handle.AddrOfPinnedObject(), (short)id);
        if (IsFixed)
            handle.Free();
    }
}
