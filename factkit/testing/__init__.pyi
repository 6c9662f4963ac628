from .aggregator import check_aggregator as check_aggregator
from .augmenter import check_augmenter as check_augmenter
from .decider import check_decider as check_decider
from .encoder import check_encoder as check_encoder
from .parser import check_parser as check_parser
from .reader import check_reader as check_reader
from .retriever import check_retriever as check_retriever
from .topic_encoder import check_topic_encoder as check_topic_encoder
