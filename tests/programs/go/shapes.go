// Go stacks of known shapes. Usage: shapes SHAPE SECONDS
package main

import (
	"os"
	"runtime"
	"strconv"
	"time"
)

var (
	sink   uint64
	kept   [][]*uint64
	shapes = map[string]func(){
		"plain": plain, "callers": callers, "clock": clock, "deep": deep, "garbage": garbage,
	}
)

func mix(x uint64) uint64 {
	return x*6364136223846793005 + x>>7 // the inlined line
}

//go:noinline
func leaf() {
	x := sink
	for i := 0; i < 20000; i++ {
		x = mix(x)
	}
	sink = x
}

//go:noinline
func plain() {
	leaf()
	sink++
}

// The runtime walks the stack from its system stack.
//
//go:noinline
func callers() {
	var addresses [32]uintptr
	for i := 0; i < 100; i++ {
		runtime.Callers(0, addresses[:])
	}
}

// The runtime calls the vDSO from its system stack.
//
//go:noinline
func clock() {
	for i := 0; i < 1000; i++ {
		sink += uint64(time.Now().Nanosecond())
	}
}

//go:noinline
func descend(depth int) {
	var room [512]uint64
	room[sink%512] = sink
	if depth == 0 {
		leaf()
	} else {
		descend(depth - 1)
	}
	sink += room[sink%512]
}

//go:noinline
func deep() {
	descend(39)
	sink++
}

//go:noinline
func garbage() {
	row := make([]*uint64, 1000)
	for i := range row {
		row[i] = new(uint64)
	}
	kept = append(kept[len(kept)/2000:], row)
}

//go:noinline
func repeat(shape func(), seconds float64) {
	for start := time.Now(); time.Since(start).Seconds() < seconds; {
		shape()
	}
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	repeat(shapes[os.Args[1]], seconds)
}
