namespace Packages;

/// <summary>Gives a leaked object some weight.</summary>
sealed class Payload
{
    public readonly byte[] Bytes = new byte[1000];
}
