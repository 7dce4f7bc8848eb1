// Spins for a moment in a function that only Go's own table names, once the program is stripped.
package main

var sink int

//go:noinline
func hotLoop() {
	for i := 0; i < 100000000; i++ {
		sink += i
	}
}

func main() { hotLoop() }
