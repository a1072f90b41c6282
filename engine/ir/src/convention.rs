//! Calling conventions, and the kinds of function that they stand for.

keywords!(#[derive(Default)] CallingConv {
    #[default] C = "ccc", Fast = "fastcc", Cold = "coldcc",
    Kernel = "amdgpu_kernel", SpirKernel = "spir_kernel", SpirFunc = "spir_func",
    Vs = "amdgpu_vs", Ls = "amdgpu_ls", Hs = "amdgpu_hs", Es = "amdgpu_es", Gs = "amdgpu_gs", Ps = "amdgpu_ps",
    Cs = "amdgpu_cs", CsChain = "amdgpu_cs_chain", CsChainPreserve = "amdgpu_cs_chain_preserve",
    Gfx = "amdgpu_gfx", GfxWholeWave = "amdgpu_gfx_whole_wave",
});

impl CallingConv {
    pub fn is_kernel(self) -> bool {
        matches!(self, CallingConv::Kernel | CallingConv::SpirKernel)
    }

    pub fn is_chain(self) -> bool {
        matches!(self, CallingConv::CsChain | CallingConv::CsChainPreserve)
    }

    pub fn is_shader(self) -> bool {
        (CallingConv::Vs..=CallingConv::CsChainPreserve).contains(&self)
    }

    /// Shaders and the functions that they call.
    pub fn is_graphics(self) -> bool {
        self >= CallingConv::Vs
    }

    pub fn is_compute(self) -> bool {
        !self.is_graphics() || self == CallingConv::Cs
    }

    /// Whether the hardware starts it, rather than a call.
    pub fn is_entry(self) -> bool {
        self.is_kernel() || (self.is_shader() && !self.is_chain())
    }

    /// Whether it can be the root of a call graph, and so owns its LDS.
    pub fn is_module_entry(self) -> bool {
        self.is_entry() || self.is_chain() || self == CallingConv::Gfx
    }
}
