using System.Runtime.InteropServices;

namespace Packages;

/// <summary>Small buffers are pinned in the middle of ever larger bursts, and hold whole regions open.</summary>
static class PinnedFragments
{
    public const int PerStep = 1;

    static readonly byte[][] Buffers = new byte[64][];
    static readonly GCHandle[] Pins = new GCHandle[Buffers.Length];

    public static void Operate(int id)
    {
        Reconnect(messagesBetween: 30 * (id + 1));
        GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
    }

    static void Reconnect(int messagesBetween)
    {
        var messages = new List<byte[]>();
        for (int connection = 0; connection < Buffers.Length; connection++)
        {
            for (int i = 0; i < messagesBetween; i++)
            {
                messages.Add(new byte[8000]);
                Array.Fill<byte>(messages[^1], 1);
            }
            if (Pins[connection].IsAllocated)
                Pins[connection].Free();
            Buffers[connection] = GC.AllocateArray<byte>(512, pinned: Program.IsFixed);
            Pins[connection] = GCHandle.Alloc(Buffers[connection], GCHandleType.Pinned);
        }
        GC.KeepAlive(messages);
    }
}
