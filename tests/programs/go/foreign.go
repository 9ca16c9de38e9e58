// Shapes that go into C and come back.
package main

/*
extern void back(void);

static volatile unsigned long total;

__attribute__((noinline)) static void c_leaf(void)
{
	for (int i = 0; i < 20000; i++)
		total += i;
}

__attribute__((noinline)) static void c_work(void)
{
	c_leaf();
	total++;
}

__attribute__((noinline)) static void c_middle(void)
{
	back();
	total++;
}
*/
import "C"

func init() {
	shapes["into"] = into
	shapes["through"] = through
}

//go:noinline
func into() {
	C.c_work()
	sink++
}

//go:noinline
func through() {
	C.c_middle()
	sink++
}

//export back
func back() {
	leaf()
	sink++
}
