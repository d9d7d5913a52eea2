"""What a mail folder's name and a Maildir file's name say."""

import re
import unicodedata
from typing import Literal

Role = Literal["junk", "trash", "drafts", "ordinary"]


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split("|"))


# As Thunderbird, Outlook, Apple Mail and webmail programs name them, in lower case.
JUNK = _names(
    "junk|spam|junk e-mail|junk email|junk mail|junk-e-mail|junkmail|bulk mail|spamverdacht|"
    "unerwünscht|courrier indésirable|indésirables|pourriel|pourriels|correo no deseado|"
    "no deseado|correo basura|posta indesiderata|indesiderata|lixo eletrônico|lixo eletrónico|"
    "lixo electrónico|ongewenste e-mail|ongewenst|skräppost|søppelpost|uønsket post|uønsket mail|"
    "uønsket e-post|roskaposti|wiadomości-śmieci|niechciane|nevyžádaná pošta|nevyžiadaná pošta|"
    "levélszemét|gereksiz|önemsiz|ανεπιθύμητα|спам|нежелательная почта|небажана пошта|迷惑メール|"
    "垃圾邮件|垃圾郵件|스팸|정크 메일"
)
TRASH = _names(  # beside any with trash in it or deleted at its start
    "bin|recycle bin|wastebasket|expunged|papierkorb|gelöschte elemente|"
    "gelöschte objekte|gelöscht|corbeille|éléments supprimés|papelera|elementos eliminados|"
    "cestino|posta eliminata|lixeira|lixo|itens excluídos|itens eliminados|prullenbak|"
    "verwijderde items|papperskorg|papperskorgen|borttaget|papirkurv|slettet post|"
    "slettede elementer|roskakori|poistetut|kosz|elementy usunięte|koš|kôš|odstraněná pošta|kuka|"
    "törölt elemek|çöp kutusu|silinmiş öğeler|κάδος|корзина|удаленные|удалённые|кошик|видалені|"
    "ゴミ箱|ごみ箱|削除済みアイテム|已删除邮件|已删除|垃圾桶|휴지통|지운 편지함|"
    "messages supprimés|eliminados|elementi eliminati|paperera|zakarrontzia|prullenmand|"
    "borttagna objekt|slettet|poistetut kohteet|ruslafata|odstránené položky|smeće|smeti|otpad|"
    "coș de gunoi|elemente șterse|prügikast|šiukšlinė|šiukšliadėžė|atkritne|miskaste|çöp|"
    "διαγραμμένα|κάδος απορριμμάτων|кошче|отпад|אשפה|פריטים שנמחקו|المهملات|سلة المهملات|"
    "العناصر المحذوفة|ถังขยะ|thùng rác|sampah|废纸篓|回收站|垃圾筒|刪除的郵件"
)
DRAFTS = _names(
    "drafts|draft|entwürfe|brouillons|borradores|bozze|rascunhos|concepten|utkast|kladder|"
    "luonnokset|kopie robocze|wersje robocze|koncepty|piszkozatok|taslaklar|πρόχειρα|черновики|"
    "чернетки|下書き|草稿|草稿箱|임시 보관함"
)
SENT = _names(
    "sent|sent items|sent messages|sent mail|sent-mail|gesendet|gesendete elemente|"
    "gesendete objekte|envoyés|éléments envoyés|messages envoyés|enviados|elementos enviados|"
    "enviadas|itens enviados|inviata|inviati|posta inviata|verzonden|verzonden items|skickat|"
    "sendt|sendt post|sendte elementer|lähetetyt|wysłane|elementy wysłane|odeslané|odeslaná pošta|"
    "odoslané|elküldött elemek|gönderilmiş öğeler|απεσταλμένα|отправленные|надіслані|送信済み|"
    "送信済みアイテム|已发送|已发送邮件|寄件備份|보낸 편지함"
)


def decode_name(name: str) -> str:
    """Undoes IMAP's modified UTF-7 (RFC 3501 section 5.1.3)."""

    def decode(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace")

    return "&".join(re.sub(r"&([A-Za-z0-9+,]+)-", decode, part) for part in name.split("&-"))


def role(name: str) -> Role:
    """The role of a folder such as `Junk`, `.INBOX.Spam` or `.Trash.Old`: its outermost one."""
    for level in unicodedata.normalize("NFC", decode_name(name)).lower().split("."):
        if level in JUNK:
            return "junk"
        if level in TRASH or "trash" in level or level.startswith("deleted"):
            return "trash"
        if level in DRAFTS:
            return "drafts"
    return "ordinary"


def flags(file_name: str) -> str:
    """A Maildir file's flags, such as S for seen and T for deleted."""
    return file_name.partition(":2,")[2]
