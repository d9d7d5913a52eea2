"""A job for a helper process that runs the Python expression which it is sent."""

import ctypes
import os
import resource
import socket
import threading
import time


def start(*arguments):
    if arguments == ("thread",):
        threading.Thread(target=time.sleep, args=(60,), daemon=True).start()
    if arguments == ("nobody",):
        os.setresuid(65534, 65534, 65534)
    names = {module.__name__: module for module in (ctypes, os, resource, socket, time)}

    def answer(request):
        try:
            return str(eval(request, names)).encode()
        except Exception as error:
            return type(error).__name__.encode()

    return answer
