package simd

import "golang.org/x/sys/cpu"

// vectorSets lists the sets that this processor can run, fastest first.
func vectorSets() (sets []kernelSet) {
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		set := kernelSet{
			name: "avx512", tile: tileAVX512, sweep: sweepAVX512, axpy: axpyAVX512, raise: raiseAVX512, walk: walkAVX512,
			log1p: log1pAVX512, exp: expAVX512, sigmoid: sigmoidAVX512, adam: adamAVX512,
			dots: pairKernels{dotsSingleAVX512, dotsGroupAVX512}, attract: pairKernels{attractSingleAVX512, attractGroupAVX512},
		}
		if cpu.X86.HasAVX512VNNI {
			set.name, set.narrowTile, set.narrow = "avx512-vnni", narrowTileAVX512, narrowAVX512
		}
		sets = append(sets, set)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets, kernelSet{
			name: "avx2", tile: tileAVX2, sweep: sweepAVX2, axpy: axpyAVX2, raise: raiseAVX2, walk: walkAVX2,
			log1p: log1pAVX2, exp: expAVX2, sigmoid: sigmoidAVX2, adam: adamAVX2,
			dots: pairKernels{dotsSingleAVX2, dotsGroupAVX2}, attract: pairKernels{attractSingleAVX2, attractGroupAVX2},
		})
	}
	return sets
}
