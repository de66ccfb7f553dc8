package isolate

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

var processMemoryInfo = windows.NewLazySystemDLL("kernel32.dll").NewProc("K32GetProcessMemoryInfo")

// resident returns the bytes of memory that this process holds, or 0.
func resident() int64 {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		_, _          uint32
		_, workingSet uintptr
		_             [6]uintptr
	}
	_, _, _ = processMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters)) // a failure leaves 0
	return int64(counters.workingSet)
}
