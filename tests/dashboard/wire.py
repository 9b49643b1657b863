"""A tab without a browser: it asks the server for a page, and keeps the elements that come back."""

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

PATIENCE_SECONDS = 180


class Tab:
    def __init__(self, server, headers=None):
        address = f"{server.url.replace('http', 'ws')}/_stcore/stream"
        self._connection = connect(
            address,
            subprotocols=["streamlit"],
            additional_headers=headers,
            max_size=None,
            proxy=None,
        )
        self._page, self.elements, self.session = "", [], None

    def __enter__(self):
        self._socket = self._connection.__enter__()
        return self

    def __exit__(self, *error):
        self._connection.__exit__(*error)

    def of_kind(self, kind):
        return [getattr(each, kind) for each in self.elements if each.WhichOneof("type") == kind]

    def button(self, label):
        return next(each for each in self.of_kind("button") if each.label == label)

    def says(self, words):
        return any(words in html.body for html in self.of_kind("html"))

    def draw(self, clicking=None):
        """Run the page's script, as any click does, and wait for its end."""
        request = BackMsg()
        request.rerun_script.page_script_hash = self._page
        if clicking:
            request.rerun_script.widget_states.widgets.add(id=clicking.id, trigger_value=True)
        self._socket.send(request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(self._socket.recv(PATIENCE_SECONDS))
            match message.WhichOneof("type"):
                case "new_session":
                    self.elements, self.session = [], message.new_session
                case "navigation":
                    self._page = message.navigation.page_script_hash
                case "delta":
                    self.elements.append(message.delta.new_element)
                case "script_finished" if message.script_finished == message.FINISHED_SUCCESSFULLY:
                    return
