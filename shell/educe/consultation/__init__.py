"""The public interface, which `educe` exports."""
