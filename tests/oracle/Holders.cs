using Microsoft.Diagnostics.Runtime;

namespace Oracle;

/// <summary>A static or a handle, and the object in it. The name is the field's, or the kind of handle.</summary>
internal sealed record Holder(ulong Slot, ulong Address, string? Name);

internal static class Holders
{
    public static IEnumerable<Holder> Handles(ClrRuntime runtime) =>
        runtime
            .EnumerateHandles()
            .Select(handle => new Holder(handle.Address, handle.Object.Address, $"{handle.HandleKind}"));

    /// <summary>
    /// Those that hold a reference, and with a slot of 0 those that ClrMD cannot locate. It lists no
    /// instantiations, and so none of their statics.
    /// </summary>
    public static IEnumerable<Holder> Statics(ClrRuntime runtime) =>
        from module in runtime.EnumerateModules()
        from entry in module.EnumerateTypeDefToMethodTableMap()
        from field in runtime.GetTypeByMethodTable(entry.MethodTable)?.StaticFields ?? []
        where field.IsObjectReference
        let slot = field.GetAddress(module.AppDomain)
        let address = slot == 0 ? 0 : runtime.DataTarget.DataReader.ReadPointer(slot)
        where address != 0 || slot == 0
        select new Holder(slot, address, field.Name);
}
