using System.Reflection;

namespace GcDump.Hook;

/// <summary>Members by name, since the hook references no framework. One that is missing reads as null.</summary>
internal static class Members
{
    public const BindingFlags Declared =
        BindingFlags.Public
        | BindingFlags.NonPublic
        | BindingFlags.Instance
        | BindingFlags.Static
        | BindingFlags.DeclaredOnly;

    // Searching takes longer than a short test does.
    private static readonly Dictionary<(Type?, string), MemberInfo?> Found = [];

    public static object? Get(this object? target, string name) =>
        Read(Find(target?.GetType(), name), target);

    public static object? Static(this Type type, string name) => Read(Find(type, name), null);

    public static void Set(this object target, string field, object value) =>
        (Find(target.GetType(), field) as FieldInfo)?.SetValue(target, value);

    /// <param name="handler">A single method.</param>
    public static void Subscribe(this object target, string name, Action<object?, object?> handler)
    {
        EventInfo? member = target.GetType().GetEvent(name);
        member?.AddEventHandler(
            target,
            Delegate.CreateDelegate(member.EventHandlerType, handler.Target, handler.Method)
        );
    }

    /// <summary>The type and then its base types.</summary>
    public static IEnumerable<Type> Lineage(this Type? type)
    {
        for (; type != null; type = type.BaseType)
            yield return type;
    }

    private static MemberInfo? Find(Type? type, string name)
    {
        lock (Found)
        {
            if (Found.TryGetValue((type, name), out MemberInfo? known))
                return known;
            return Found[(type, name)] = type.Lineage()
                .SelectMany(owner =>
                    owner.GetMember(name, MemberTypes.Field | MemberTypes.Property, Declared)
                )
                .FirstOrDefault();
        }
    }

    private static object? Read(MemberInfo? member, object? target) =>
        member is FieldInfo field ? field.GetValue(target) : (member as PropertyInfo)?.GetValue(target);
}
