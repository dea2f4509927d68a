"""Uploads one file as a page would, and prints whether it was opened. A browser would take the server's cores."""

import os
import sys
from itertools import chain
from pathlib import Path

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect


def run(socket: ClientConnection, request: BackMsg) -> list[ForwardMsg]:
    socket.send(request.SerializeToString())
    messages = []
    while True:
        message = ForwardMsg.FromString(socket.recv())
        messages.append(message)
        if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            return messages


def put(address: str, session_id: str, path: Path) -> None:
    token = requests.get(f"{address}/_stcore/health").cookies["_streamlit_xsrf"]
    head = f'--edge\r\nContent-Disposition: form-data; name="file"; filename="{path.name}"\r\n\r\n'.encode()
    headers = {"X-Xsrftoken": token, "Content-Type": "multipart/form-data; boundary=edge"}
    with path.open("rb") as file:
        body = chain([head], iter(lambda: file.read(2**20), b""), [b"\r\n--edge--\r\n"])
        url = f"{address}/_stcore/upload_file/{session_id}/file"
        requests.put(url, body, headers=headers, cookies={"_streamlit_xsrf": token}).raise_for_status()


port, path = sys.argv[1], Path(sys.argv[2])
os.nice(19)
with connect(
    f"ws://localhost:{port}/_stcore/stream", subprotocols=["streamlit"], max_size=None, ping_interval=None
) as socket:
    request = BackMsg()
    request.rerun_script.SetInParent()
    page = run(socket, request)
    print(flush=True)
    sys.stdin.readline()  # all start together
    put(f"http://localhost:{port}", page[0].new_session.initialize.session_id, path)
    state = request.rerun_script.widget_states.widgets.add()
    state.id = next(filter(None, (message.delta.new_element.file_uploader.id for message in page)))
    state.file_uploader_state_value.uploaded_file_info.add(file_id="file", name=path.name).file_urls.file_id = "file"
    page = run(socket, request)
    for button in (message.delta.new_element.button for message in page):
        if button.label == "Show the results":  # a question is answered with the reading that it proposes
            request.rerun_script.widget_states.widgets.add(id=button.id, trigger_value=True)
            page = run(socket, request)
    print(any(message.delta.new_element.HasField("metric") for message in page))
