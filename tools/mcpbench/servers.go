package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// anyAddress stands in a command line for a free loopback address.
const anyAddress = "ADDRESS"

// serve starts a server, and returns its URL once it is listening.
func (b *bench) serve(name string, argv ...string) (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := listener.Addr().String()
	listener.Close()
	argv[slices.Index(argv, anyAddress)] = address
	log, err := os.Create(b.logOf(name))
	if err != nil {
		return "", err
	}
	defer log.Close()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return "", err
	}
	b.servers = append(b.servers, cmd)
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", address); err == nil {
			return "http://" + address, conn.Close()
		}
	}
	printed, _ := os.ReadFile(b.logOf(name))
	return "", fmt.Errorf("the %s server did not start listening:\n%s", name, printed)
}

func (b *bench) logOf(name string) string { return filepath.Join(b.dir, name+".log") }

func (b *bench) stopServers() {
	for _, cmd := range b.servers {
		_ = cmd.Process.Kill() // fails only if it has ended
		_ = cmd.Wait()
	}
}
