using System.ComponentModel;

namespace Plain;

/// <summary>Each call puts another provider on top of those that the type already has.</summary>
static class AttributesAgain
{
    public static void Step(int round)
    {
        for (int i = 0; i < 1000; i++)
            TypeDescriptor.AddAttributes(typeof(Order), new DescriptionAttribute(new string('x', 1000)));
    }
}
